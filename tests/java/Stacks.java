import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.Callable;

/**
 * Leaks along random paths through every kind of frame, while the compilers get to work on them.
 * Prints each stack as the JVM gives it. Argument: the JNI library.
 */
public class Stacks {
  static final MethodHandle HANDLE;
  static final Method METHOD;
  static boolean leaking;
  static int sink;

  static {
    try {
      HANDLE = MethodHandles.lookup().findStatic(Stacks.class, "next", MethodType.methodType(void.class, long.class));
      METHOD = Stacks.class.getDeclaredMethod("next", long.class);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Code that assumed no subclass is thrown away when one loads, frames on the stack included. */
  static class Base {
    void call(long path) throws Throwable {
      next(path);
    }
  }

  static class Derived extends Base {
    @Override
    void call(long path) {}
  }

  static Base base = new Base();
  static boolean loadsDerived;

  static void leak() {
    print(Support.UNSAFE.allocateMemory(1 << 20), new Throwable());
  }

  static void print(long address, Throwable here) {
    StringJoiner stack = new StringJoiner("|");
    for (StackTraceElement frame : here.getStackTrace()) {
      // Where there are no lines, JDK 8 gives a million and more.
      int line = frame.getLineNumber() < 1_000_000 ? Math.max(0, frame.getLineNumber()) : 0;
      stack.add(frame.getClassName().replaceAll("/.*", "") + "." + frame.getMethodName() + ":" + line);
    }
    Support.truth(stack.toString(), address);
  }

  static native void throughJni(long path);

  static synchronized void throughLock(long path) throws Throwable {
    next(path);
  }

  static void throughStackArguments(long a, long b, long c, long d, long e, long f, long g, long h, long path) throws Throwable {
    next(path);
    sink += a + b + c + d + e + f + g + h;
  }

  static void throughLambda(long path) throws Exception {
    Callable<?> call = () -> METHOD.invoke(null, path);
    call.call();
  }

  /** Its lines are far apart in the bytecode, and out of order. */
  static void throughLoop(long path) throws Throwable {
    for (int i = 0;
        i < 2;
        next(i++ == 0 ? 0 : path)) {
      sink = sink * 3 + sink * 5 + sink * 7 + sink * 9 + sink * 11 + sink * 13 + sink * 15;
    }
  }

  /** Each octal digit of `path` is a step, down to the leading 1. */
  static void next(long path) throws Throwable {
    if (path <= 1) {
      if (path == 0) return;
      if (loadsDerived) Class.forName("Stacks$Derived").getDeclaredConstructor().newInstance();
      if (leaking) leak();
      return;
    }
    long rest = path >> 3;
    switch ((int) path & 7) {
      case 0: throughJni(rest); break;
      case 1: throughLock(rest); break;
      case 2: throughStackArguments(1, 2, 3, 4, 5, 6, 7, 8, rest); break;
      case 3: throughLambda(rest); break;
      case 4: throughLoop(rest); break;
      case 5: HANDLE.invokeExact(rest); break;
      case 6: base.call(rest); break;
      default: next(rest);
    }
  }

  public static void main(String[] arguments) throws Throwable {
    System.load(arguments[0]);
    Random random = new Random(1);
    for (int i = 0; i < 100_000; i++) {
      leaking = i % 500 == 0;
      loadsDerived = i == 90_000;
      next(1 << 24 | random.nextInt(1 << 24) & ~077 | (loadsDerived ? 066 : random.nextInt(64)));
    }
    Support.ready();
  }
}
