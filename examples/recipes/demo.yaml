# A small encoder on the corpus that ships with the project. Paths are relative to where the command runs.
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
train_file: examples/corpus/train.jsonl
validation_file: examples/corpus/validation.jsonl
test_file: examples/corpus/test.jsonl
