# Both learners on a long stream. data/squad-long has more training questions than data/squad, and the same dev file.
dataset: {use: files, path: data/squad-long}
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
warm_start: {dataset: {use: files, path: data/squad}}
evaluation: {every: 4800}
sweep:
  warm_start.examples: [64, 1024]
  learner: [online, likelihood]
