# MRC-I2DP's settings for ScienceIE (its Table III) and its queries (Table I).
architecture: mrc
model_name_or_path: microsoft/deberta-base
one_pass: false
span_terms: mean
window_words: 64
num_train_epochs: 15
per_device_train_batch_size: 1  # texts, each with 3 queries; the paper's batch is 4 pairs
learning_rate: 5e-6
head_learning_rate: 5e-6
threshold: 0.52
pointer_loss: mean
drop_spliced: false
max_grad_norm: 0
train_word_embeddings: true
joined_share: 0
constraints: false
train_on_held_out: false
queries:
  Task: task analysis problems design
  Material: material data particles surface
  Process: process model method algorithm approach
