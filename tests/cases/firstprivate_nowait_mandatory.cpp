// The same holds where the construct has no host version.
// warpfold-check: flags -fopenmp-offload-mandatory
#include "firstprivate_nowait.cpp"
