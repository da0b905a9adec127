# The paper's sensitivity to the starting model: five few-shot sets of each size.
# The settings come from the authors' code, not from their text. Not reproduced at full size.
# "Splinter" marks a setting of Splinter's script for few-shot training, and "ours" one that neither gives.
dataset: mrqa
backbone:
  model: SpanBERT/spanbert-base-cased
  window: 512
  overlap: 368  # Beside a typical question, windows then advance by 128 tokens.
  max_question_tokens: 64
  max_answer_tokens: 30
warm_start:
  epochs: 10  # Splinter
  learning_rate: 3e-5  # Splinter
  batch_size: 12  # Splinter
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
  few-shot:  # Drawn by the seed: the sets themselves are ours.
    64: {warm_start.examples: 64, warm_start.epochs: 38}  # Splinter takes at least 200 steps.
    1024: {warm_start.examples: 1024}
  seed: [0, 1, 2, 3, 4]  # ours: each seed draws another few-shot set, and another order of the stream
