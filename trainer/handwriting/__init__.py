"""Generated handwriting: the digit styles that MNIST lacks, operators, and ink that is no symbol."""
