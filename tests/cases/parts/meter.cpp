#include "meter.h"

double Meter::reading(int i) const { return scale * i + offset; }
void Meter::note(int i) { seen += i; }
double scaleOf(const Meter *meter) { return meter->scale; }
