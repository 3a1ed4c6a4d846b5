# MRC-I2DP's settings for SciERC (its Table III) and its queries (Table I).
architecture: mrc
model_name_or_path: microsoft/deberta-base
one_pass: false
span_terms: mean
window_words: 64
num_train_epochs: 10
per_device_train_batch_size: 1  # texts, each with 6 queries; the paper's batch is 4 pairs
learning_rate: 5e-6
head_learning_rate: 5e-6
threshold: 0.46
max_span_pieces: 20
pointer_loss: mean
drop_spliced: false
max_grad_norm: 0
train_word_embeddings: true
joined_share: 0
constraints: false
train_on_held_out: false
queries:
  Task: task processing image speech video information translation classification recognition
  Method: method techniques approach algorithm model framework network
  Metric: metrics accuracy precision recall f1 bleu rouge robustness
  Material: data corpus corpora text image speech video
  Generic: general common scientific term
  OtherScientificTerm: other scientific term
