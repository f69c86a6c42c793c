// Runs Leaks in a JVM that it links. As a library, it is a plugin that does the
// same.
#include <jni.h>

#include "tests/programs/program.h"

void embed(void) {
  JavaVMOption option = {.optionString = getenv("JVM_OPTION")};
  JavaVMInitArgs options = {
      .version = JNI_VERSION_1_8, .nOptions = 1, .options = &option};
  JavaVM* vm;
  JNIEnv* jni;
  MUST(JNI_CreateJavaVM(&vm, (void**)&jni, &options) == JNI_OK);
  jclass leaks = Keep((*jni)->FindClass(jni, "Leaks"));
  jobjectArray arguments =
      (*jni)->NewObjectArray(jni, 2, (*jni)->FindClass(jni, "java/lang/String"),
                             (*jni)->NewStringUTF(jni, "0"));
  (*jni)->SetObjectArrayElement(
      jni, arguments, 1, (*jni)->NewStringUTF(jni, getenv("JNI_LIBRARY")));
  (*jni)->CallStaticVoidMethod(
      jni, leaks,
      (*jni)->GetStaticMethodID(jni, leaks, "main", "([Ljava/lang/String;)V"),
      arguments);
  MUST(!(*jni)->ExceptionCheck(jni) && (*vm)->DestroyJavaVM(vm) == JNI_OK);
}

int main(void) { embed(); }
