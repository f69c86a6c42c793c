// A library that the program links replaces operator new, for the whole
// program.
#include "hazard.h"

extern "C" bool uses_own_new();

int main() { CHECK(uses_own_new(), "the library's operator new was bypassed"); }
