# The paper's offline learner from 64, 256 and 1,024 examples, for MiniLM on three domains.
dataset: files
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
interactions: 1600
evaluation: {every: 1600}
learner: offline-ips
sweep:
  dataset.path: [data/squad, data/nq, data/policyqa]
  warm_start.examples: [64, 256, 1024]
  seed: [0, 1, 2]
  exclude:
    - {warm_start.examples: [256, 1024], seed: [1, 2]}
    - {dataset.path: [data/nq, data/policyqa], seed: [1, 2]}
