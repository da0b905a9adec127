# The paper's online learner with users who misclick 8% and 20% of the time.
dataset: files
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
interactions: 1600
evaluation: {every: 1600}
warm_start: {examples: 64}
learner: online
sweep:
  dataset.path: [data/squad, data/nq, data/policyqa]
  reward: [exact-match, {use: noisy-user, flip: 0.08}, {use: noisy-user, flip: 0.2}]
  seed: [0, 1, 2]
  exclude:
    - {dataset.path: [data/nq, data/policyqa], seed: [1, 2]}
