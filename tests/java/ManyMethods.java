import java.nio.charset.StandardCharsets;

/** Loads 40,000 methods in one class loader, as a large service does, and then runs Leaks. */
public class ManyMethods {
  /** Its name is overwritten, to make each copy a new class. */
  public static class Filler0000000 {
    void a() {}
    void b() {}
    void c() {}
    void d() {}
    void e() {}
    void f() {}
    void g() {}
    void h() {}
    void i() {}
  }

  /** Loaded last, and sampled only once. */
  static class Late {
    static void leakOnce() {
      Support.UNSAFE.allocateMemory(32 << 20);
    }
  }

  public static void main(String[] arguments) throws Exception {
    byte[] code = new byte[4096];
    int size = ManyMethods.class.getResourceAsStream("ManyMethods$Filler0000000.class").read(code);
    String template = new String(code, 0, size, StandardCharsets.ISO_8859_1);
    Unloading.Loader loader = new Unloading.Loader();
    for (int i = 1; i <= 4000; i++) {
      String copy = template.replace("0000000", String.format("%07d", i));
      loader.define(copy.getBytes(StandardCharsets.ISO_8859_1)).getConstructor().newInstance();
    }
    Late.leakOnce();
    Leaks.main(arguments);
  }
}
