# Three learning rates for each of the paper's learners. `null` is the default, 8e-5 for this model.
dataset: {use: files, path: data/squad}
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
warm_start: {examples: 64}
interactions: 3200
evaluation: {every: 800}
sweep:
  learner: [online, offline-ips]
  learner.learning_rate: [4e-5, null, 1.6e-4]
  seed: [0, 1, 2]
