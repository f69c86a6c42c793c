#include <jni.h>

#include "tests/programs/program.h"

SITE JNIEXPORT void Java_Leaks_allocateInJni(JNIEnv* jni, jclass type,
                                             jlong size) {
  MUST(jni && type);
  Keep(malloc(size));
}

JNIEXPORT void JNICALL Java_Stacks_throughJni(JNIEnv* jni, jclass type,
                                              jlong path) {
  jmethodID next = (*jni)->GetStaticMethodID(jni, type, "next", "(J)V");
  (*jni)->CallStaticVoidMethod(jni, type, next, path);
}
