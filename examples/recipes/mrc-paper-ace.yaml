# MRC-I2DP's settings for ACE 2004 and ACE 2005 (its Table III) and its queries (Table I).
architecture: mrc
model_name_or_path: microsoft/deberta-base
one_pass: false
span_terms: mean
window_words: 64
num_train_epochs: 10
per_device_train_batch_size: 1  # texts, each with 7 queries; the paper's batch is 4 pairs
learning_rate: 5e-6
head_learning_rate: 5e-6
threshold: 0.5
pointer_loss: mean
drop_spliced: false
max_grad_norm: 0
train_word_embeddings: true
joined_share: 0
constraints: false
train_on_held_out: false
queries:
  PER: person human single individual group
  LOC: geographical location areas landmass mountain water river
  ORG: organization company corporation agency institution group
  FAC: facility building man-made structure airport highway bridge
  VEH: vehicle move carry transport helicopter train ship motorcycle
  WEA: weapon physical device instrument harming gun gunpowder
  GPE: geographical political country nation region city state government
