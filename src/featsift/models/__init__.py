"""Models: the Learner and CrossFit, and each model behind them."""
