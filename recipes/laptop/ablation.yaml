# The default learner with one part changed at a time.
dataset: {use: files, path: data/squad}
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
warm_start: {examples: 64}
learner: likelihood
interactions: 3200
evaluation: {every: 3200}
sweep:
  change:
    none: {reward: graded}
    exact-gradient: {reward: graded, learner.negligible: 0}
    replay: {reward: graded, learner.replay: 0.4}
    late: {reward: graded, delay: 200}
    noisy: {reward: {use: noisy-user, flip: 0.2}}
    noisy-and-trusted: {reward: {use: noisy-user, flip: 0.2}, learner.error_rate: 0}
  seed: [0, 1, 2]
