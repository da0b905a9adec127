# The default learner with one part changed at a time.
dataset: {use: files, path: data/squad}
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
warm_start: {examples: 64}
learner: likelihood
interactions: 1600
evaluation: {every: 1600}
sweep:
  change:
    none: {learner.boost: 12}
    no-boost: {learner.boost: 1}
    no-damping: {learner.damping: 1}
    full-blame: {learner.blame: 1}
    replay: {learner.replay: 0.4}
    noisy: {reward: {use: noisy-user, flip: 0.2}}
    noisy-and-trusted: {reward: {use: noisy-user, flip: 0.2}, learner.error_rate: 0}
  seed: [0, 1, 2]
