# Each kind of simulated user, with the default learner and the paper's.
dataset: {use: files, path: data/squad}
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
warm_start: {examples: 64}
interactions: 3200
evaluation: {every: 3200}
sweep:
  users:
    exact-match: {reward: exact-match}
    graded: {reward: graded}
    realistic: {reward: realistic}
    chooser: {reward: chooser, learner.show: 3, interactions: 800}
  learner: [likelihood, online]
  seed: [0, 1, 2]
