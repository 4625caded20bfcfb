project(blas)
