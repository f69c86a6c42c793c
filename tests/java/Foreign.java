import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Leaks through the foreign function and memory API. Argument: rounds of warming up. Runs from source. */
public class Foreign {
  static final int COUNT = 500;
  static final long SIZE = 100_000;
  static final Linker LINKER = Linker.nativeLinker();
  static final MethodHandle MALLOC = globalMalloc();
  static final MethodHandle CRITICAL = globalMalloc(critical());
  static long size = 1;

  /** JDK 21 has another name for it. */
  static Linker.Option critical() {
    try {
      return (Linker.Option) (Runtime.version().feature() == 21
          ? Linker.Option.class.getMethod("isTrivial").invoke(null)
          : Linker.Option.class.getMethod("critical", boolean.class).invoke(null, false));
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The malloc that a C library would be bound to. */
  static MethodHandle globalMalloc(Linker.Option... options) {
    ValueLayout word = ValueLayout.JAVA_LONG;
    MethodHandle dlsym = LINKER.downcallHandle(LINKER.defaultLookup().find("dlsym").get(), FunctionDescriptor.of(word, word, ValueLayout.ADDRESS));
    MemorySegment name = Arena.global().allocate(7).copyFrom(MemorySegment.ofArray("malloc\0".getBytes()));
    try {
      long address = (long) dlsym.invokeExact(0L, name);
      return LINKER.downcallHandle(MemorySegment.ofAddress(address), FunctionDescriptor.of(word, word), options);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  static long leakDowncall() throws Throwable {
    return (long) MALLOC.invokeExact(size);
  }

  static long leakCritical() throws Throwable {
    return (long) CRITICAL.invokeExact(size);
  }

  static void leakArena() {
    Arena.global().allocate(size);
  }

  /** Hot enough to be compiled, with its callees inlined. */
  static void round() throws Throwable {
    leakDowncall();
    leakCritical();
    leakArena();
  }

  static void leakOnVirtual() {
    Thread.yield();
    Arena.global().allocate(SIZE);
  }

  static void leakInUpcall() {
    Arena.global().allocate(SIZE * COUNT);
  }

  static void callBack() throws Throwable {
    MethodHandle target = MethodHandles.lookup().findStatic(Foreign.class, "leakInUpcall", MethodType.methodType(void.class));
    FunctionDescriptor type = FunctionDescriptor.ofVoid();
    LINKER.downcallHandle(LINKER.upcallStub(target, type, Arena.global()), type).invokeExact();
  }

  public static void main(String[] arguments) throws Throwable {
    for (int i = Integer.parseInt(arguments[0]); i > 0; i--) round();
    size = SIZE;
    for (int i = 0; i < COUNT; i++) {
      round();
      Thread.ofVirtual().start(Foreign::leakOnVirtual).join();
    }
    callBack();
    for (String method : new String[] {"Downcall", "Critical", "Arena", "OnVirtual", "InUpcall"}) {
      System.out.println("Foreign.leak" + method + " " + SIZE * COUNT);
    }
    System.out.println("ready");
    System.in.read();
  }
}
