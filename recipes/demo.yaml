# A pretrained reader adapts to a synthetic domain from thumbs up and down alone.
dataset: demo
backbone: {use: transformers, model: distilbert/distilbert-base-cased-distilled-squad}
reward: exact-match
learner: likelihood
interactions: 800
evaluation: {every: 400}
