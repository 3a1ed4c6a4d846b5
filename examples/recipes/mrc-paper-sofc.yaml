# MRC-I2DP's settings for SOFC-Exp (its Table III) and its queries (Table I).
architecture: mrc
model_name_or_path: microsoft/deberta-base
one_pass: false
span_terms: mean
window_words: 64
num_train_epochs: 20
per_device_train_batch_size: 4
learning_rate: 5e-6
head_learning_rate: 5e-6
threshold: 0.72
max_span_pieces: 32
queries:
  MATERIAL: material anode cathode electrolyte fuel interlayer support
  DEVICE: device
  EXPERIMENT: experiment evoking word
  VALUE: value voltage current power resistance thickness temperature
