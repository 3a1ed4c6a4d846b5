# MRC-I2DP's settings for ScienceIE (its Table III) and its queries (Table I).
architecture: mrc
model_name_or_path: microsoft/deberta-base
one_pass: false
span_terms: mean
window_words: 64
num_train_epochs: 15
per_device_train_batch_size: 4
learning_rate: 5e-6
head_learning_rate: 5e-6
threshold: 0.52
queries:
  Task: task analysis problems design
  Material: material data particles surface
  Process: process model method algorithm approach
