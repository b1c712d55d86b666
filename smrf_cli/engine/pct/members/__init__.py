"""The training rows in each leaf. With several outputs they take less room than their means, which follow from them."""
