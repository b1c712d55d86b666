"""Semi-supervised trees (Levatić et al., 2017, 2018), whose splits make the features alike as well as the targets."""
