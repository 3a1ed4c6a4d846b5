# MRC-I2DP's settings for SOFC-Exp (its Table III) and its queries (Table I).
architecture: mrc
model_name_or_path: microsoft/deberta-base
one_pass: false
span_terms: mean
window_words: 64
num_train_epochs: 20
per_device_train_batch_size: 1  # texts, each with 4 queries; the paper's batch is 4 pairs
learning_rate: 5e-6
head_learning_rate: 5e-6
threshold: 0.72
max_span_pieces: 32
pointer_loss: mean
drop_spliced: false
max_grad_norm: 0
train_word_embeddings: true
joined_share: 0
constraints: false
train_on_held_out: false
queries:
  MATERIAL: material anode cathode electrolyte fuel interlayer support
  DEVICE: device
  EXPERIMENT: experiment evoking word
  VALUE: value voltage current power resistance thickness temperature
