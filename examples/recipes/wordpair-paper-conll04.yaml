# The word-pair paper's settings for CoNLL04 (Section 4.3). It gives dropout as 0.2 to 0.4.
model_name_or_path: google-bert/bert-base-cased
table: single
depth: 2
num_heads: 4
biaffine_size: 300
dropout: 0.3
threshold: 0.5
window_words: 100
num_train_epochs: 100
learning_rate: 1e-5
head_learning_rate: 1e-5
per_device_train_batch_size: 20
weight_decay: 0
max_grad_norm: 0
train_word_embeddings: true
joined_share: 0
constraints: false
