import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** Leaks through the foreign function and memory API. Needs JDK 22, and runs from source. */
public class Foreign {
  static final int COUNT = 500;
  static final long SIZE = 100_000;
  static final Linker LINKER = Linker.nativeLinker();
  static final MethodHandle MALLOC = globalMalloc();
  static final MethodHandle CRITICAL = globalMalloc(Linker.Option.critical(false));

  /** The malloc that a C library would be bound to. */
  static MethodHandle globalMalloc(Linker.Option... options) {
    ValueLayout word = ValueLayout.JAVA_LONG;
    MethodHandle dlsym = LINKER.downcallHandle(LINKER.defaultLookup().find("dlsym").get(), FunctionDescriptor.of(word, word, ValueLayout.ADDRESS));
    try {
      long address = (long) dlsym.invokeExact(0L, Arena.global().allocateFrom("malloc"));
      return LINKER.downcallHandle(MemorySegment.ofAddress(address), FunctionDescriptor.of(word, word), options);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  static long leakDowncall() throws Throwable {
    return (long) MALLOC.invokeExact(SIZE);
  }

  static long leakCritical() throws Throwable {
    return (long) CRITICAL.invokeExact(SIZE);
  }

  static void leakArena() {
    Arena.global().allocate(SIZE);
  }

  static void leakOnVirtual() {
    Thread.yield();
    Arena.global().allocate(SIZE);
  }

  public static void main(String[] arguments) throws Throwable {
    for (int i = 0; i < COUNT; i++) {
      leakDowncall();
      leakCritical();
      leakArena();
      Thread.ofVirtual().start(Foreign::leakOnVirtual).join();
    }
    for (String method : new String[] {"Downcall", "Critical", "Arena", "OnVirtual"}) {
      System.out.println("Foreign.leak" + method + " " + SIZE * COUNT);
    }
    System.out.println("ready");
    System.in.read();
  }
}
