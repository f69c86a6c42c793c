import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;

/**
 * Loads a million methods. Ten of the classes leak, the first and the last among them. Arguments: a
 * shape, and optionally how many times as long to go on.
 *
 * <p>The shapes are "small" and "huge" classes with a loader each, and "hidden" ones in one loader,
 * which are all unloaded; and classes that are "kept" in one loader, as a large service's are.
 */
public class ClassChurn {
  static final long SIZE = 16 << 20;
  static boolean leaking;

  public static void allocate() {
    if (leaking) Support.UNSAFE.allocateMemory(SIZE);
  }

  /** A class whose initialiser calls allocate. Its other methods are native, which is shortest. */
  static byte[] generate(String name, int methods) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    shorts(out, 0xcafe, 0xbabe, 0, 52, 13 + methods);
    for (String text : new String[] {name, "java/lang/Object", "ClassChurn", "allocate", "()V", "<clinit>", "Code"}) {
      out.write(1);
      out.writeUTF(text);
    }
    // Constants 8 to 10 are the three classes, and 11 and 12 refer to allocate.
    out.write(new byte[] {7, 0, 1, 7, 0, 2, 7, 0, 3, 12, 0, 4, 0, 5, 10, 0, 10, 0, 11});
    out.write(names(methods));
    shorts(out, 0x21, 8, 9, 0, 0, 1 + methods);
    shorts(out, 8, 6, 5, 1, 7, 0, 16, 0, 0, 0, 4, 0xb800, 0x0cb1, 0, 0);
    out.write(declarations(methods));
    shorts(out, 0);
    return bytes.toByteArray();
  }

  static byte[] names, declarations;

  static byte[] names(int methods) throws IOException {
    if (names != null) return names;
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int i = 0; i < methods; i++) {
      bytes.write(1);
      new DataOutputStream(bytes).writeUTF("m" + i);
    }
    return names = bytes.toByteArray();
  }

  static byte[] declarations(int methods) throws IOException {
    if (declarations != null) return declarations;
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int i = 0; i < methods; i++) shorts(new DataOutputStream(bytes), 0x108, 13 + i, 5, 0);
    return declarations = bytes.toByteArray();
  }

  static void shorts(DataOutputStream out, int... values) throws IOException {
    for (int value : values) out.writeShort(value);
  }

  /** From JDK 15. */
  static void defineHidden(byte[] code) throws Exception {
    Object options = Array.newInstance(Class.forName("java.lang.invoke.MethodHandles$Lookup$ClassOption"), 0);
    MethodHandles.Lookup.class.getMethod("defineHiddenClass", byte[].class, boolean.class, options.getClass())
        .invoke(MethodHandles.lookup(), code, true, options);
  }

  static Unloading.Loader loader = new Unloading.Loader();

  public static void main(String[] arguments) throws Exception {
    String shape = arguments[0];
    int methods = shape.equals("huge") ? 5000 : 100;
    int classes = 1_000_000 / methods * (arguments.length > 1 ? Integer.parseInt(arguments[1]) : 1);
    for (int i = 0; i < classes; i++) {
      String name = "Rule" + i;
      leaking = i % (classes / 9) == 0 && i / (classes / 9) < 9 || i == classes - 1;
      if (leaking) Support.truth(name + ".<clinit>", SIZE);
      if (shape.equals("hidden")) {
        defineHidden(generate(name, methods));
      } else {
        if (!shape.equals("kept")) loader = new Unloading.Loader();
        Class.forName(name, true, loader.define(generate(name, methods)).getClassLoader());
      }
      if (!shape.equals("kept") && i % (50_000 / methods) == 0) System.gc();
    }
    Support.ready();
  }
}
