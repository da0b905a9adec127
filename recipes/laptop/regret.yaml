# How online and offline learning trade final F1 against regret.
dataset: files
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
interactions: 1600
evaluation: {every: 1600}
warm_start: {examples: 64}
sweep:
  dataset.path: [data/squad, data/nq, data/policyqa]
  learner: [online, offline-ips]
  seed: [0, 1, 2]
  exclude:
    - {dataset.path: [data/nq, data/policyqa], seed: [1, 2]}
