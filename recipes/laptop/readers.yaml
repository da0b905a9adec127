# A trained reader with no labels: on a new domain, and on its own, where there is little to gain.
dataset: files
backbone: {model: distilbert/distilbert-base-cased-distilled-squad}
learner: likelihood
interactions: 1600
evaluation: {every: 1600}
sweep:
  dataset.path: [data/nq, data/squad]
  seed: [0, 1, 2]
