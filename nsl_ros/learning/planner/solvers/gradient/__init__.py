"""An actor and a critic, improved by gradients through the model: for many variables."""
