// The program replaces some forms of operator new, and the others call them.
#include "hazard.h"

extern "C" bool uses_own_new();

int main() { CHECK(uses_own_new(), "the program's operator new was bypassed"); }
