import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;

/** Generates classes that each allocate once and are then unloaded. Argument: how many a batch. */
public class Unloading {
  /** Its name is overwritten, to make each copy a new class. */
  public static class Generated0000000 implements Runnable {
    @Override
    public void run() {
      allocate();
    }
  }

  static boolean leak = true;

  public static void allocate() {
    long address = Support.UNSAFE.allocateMemory(16 << 20);
    if (!leak) Support.UNSAFE.freeMemory(address);
  }

  static class Loader extends ClassLoader {
    Class<?> define(byte[] code) {
      return defineClass(null, code, 0, code.length);
    }
  }

  static WeakReference<?> runCopy(String template, int number) throws Exception {
    String code = template.replace("0000000", String.format("%07d", number));
    Class<?> type = new Loader().define(code.getBytes(StandardCharsets.ISO_8859_1));
    ((Runnable) type.getConstructor().newInstance()).run();
    return new WeakReference<>(type);
  }

  public static void main(String[] arguments) throws Exception {
    byte[] code = new byte[4096];
    int size = Unloading.class.getResourceAsStream("Unloading$Generated0000000.class").read(code);
    String template = new String(code, 0, size, StandardCharsets.ISO_8859_1);
    WeakReference<?> first = runCopy(template, 1);
    while (first.get() != null) System.gc();
    leak = false;
    for (int batch = 0, number = 2; batch < 3; batch++) {
      Support.ready();
      for (int i = Integer.parseInt(arguments[0]); i > 0; i--) runCopy(template, number++);
    }
  }
}
