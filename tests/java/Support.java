import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import sun.misc.Unsafe;

/** What the Java test programs share; see Process in harness.py. */
final class Support {
  static final Unsafe UNSAFE = unsafe();
  private static final byte[] PACKED = pack();

  private static Unsafe unsafe() {
    try {
      Field field = Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      return (Unsafe) field.get(null);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static byte[] pack() {
    Deflater deflater = new Deflater();
    deflater.setInput(new byte[2000]);
    deflater.finish();
    byte[] packed = new byte[200];
    packed = Arrays.copyOf(packed, deflater.deflate(packed));
    deflater.end();
    return packed;
  }

  /** Holds a window of 32 KiB and about 7 KiB of state. */
  static Inflater usedInflater() throws DataFormatException {
    Inflater inflater = new Inflater();
    inflater.setInput(PACKED);
    inflater.inflate(new byte[100]);
    return inflater;
  }

  static void truth(String method, long bytes) {
    System.out.println(method + " " + bytes);
  }

  static void ready() throws IOException {
    System.out.println("ready");
    int c = 0;
    while (c != '\n' && c != -1) c = System.in.read();
  }
}
