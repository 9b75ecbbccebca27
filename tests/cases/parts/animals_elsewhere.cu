#include "animals_elsewhere.cpp"
