"""Laws of a model's representations: backbones, feature maps and hidden states."""
