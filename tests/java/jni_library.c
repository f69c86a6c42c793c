#include <jni.h>

#include "tests/programs/program.h"

SITE JNIEXPORT void Java_Leaks_allocateInJni(JNIEnv* jni, jclass type,
                                             jlong size) {
  MUST(jni && type);
  Keep(malloc(size));
}
