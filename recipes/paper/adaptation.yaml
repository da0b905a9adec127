# The paper's domain adaptation from feedback alone, over all 30 source-target pairs.
# The settings come from the authors' code, not from their text. Not reproduced at full size.
# "ours" marks a setting that their code does not give.
dataset: mrqa
backbone:
  model: SpanBERT/spanbert-base-cased
  window: 512
  overlap: 368  # Beside a typical question, windows then advance by 128 tokens.
  max_question_tokens: 64
  max_answer_tokens: 30
warm_start:
  dataset: mrqa
  epochs: 2  # ours
  learning_rate: 3e-5  # ours
  batch_size: 32  # ours
reward: exact-match
learner:
  use: online
  right: 1
  wrong: -0.1
  batch_size: 80
  weight_decay: 0.01
  schedule: constant
  learning_rate: 3e-5  # ours: their code tries nine rates from 1e-5 to 1e-4
evaluation:
  questions: null
  every: 10000  # ours: their code evaluates eight times, whatever the stream's length
sweep:
  dataset.domain: [squad, hotpotqa, nq, newsqa, triviaqa, searchqa]
  warm_start.dataset.domain: [squad, hotpotqa, nq, newsqa, triviaqa, searchqa]
  seed: [0, 1, 2]  # ours
  exclude:
    - equal: [dataset.domain, warm_start.dataset.domain]
