# MRC-I2DP's settings for ADE (its Table III) and its queries (Table I).
architecture: mrc
model_name_or_path: microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext
one_pass: false
span_terms: mean
window_words: 64
num_train_epochs: 10
per_device_train_batch_size: 8  # texts, each with 2 queries; the paper's batch is 16 pairs
learning_rate: 3e-5
head_learning_rate: 3e-5
threshold: 0.6
max_span_pieces: 10
pointer_loss: mean
drop_spliced: false
max_grad_norm: 0
train_word_embeddings: true
joined_share: 0
constraints: false
train_on_held_out: false
queries:
  Drug: drug interferon methotrexate alpha beta lithium acid amiodarone
  Adverse-Effect: severe acute syndrome symptoms reaction effects toxicity disease
