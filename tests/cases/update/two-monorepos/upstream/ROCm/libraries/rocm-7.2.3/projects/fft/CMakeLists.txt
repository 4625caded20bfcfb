project(fft)
