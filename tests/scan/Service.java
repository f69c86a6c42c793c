import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Inflater;
import sun.misc.Unsafe;

/** Keeps native memory in the ways that Java has, loses some, and goes on making garbage. */
public class Service {
  static final List<Object> kept = new ArrayList<>();
  static final ByteBuffer addresses = ByteBuffer.allocate(9 * 500).order(java.nio.ByteOrder.nativeOrder());
  static Unsafe unsafe;

  static void keepBuffer() { kept.add(ByteBuffer.allocateDirect(20_000)); }
  static void keepInflater() { kept.add(new Inflater()); }
  static void keepUnaligned() { addresses.put((byte) 1).putLong(unsafe.allocateMemory(20_000)); }
  static void loseBlock() { unsafe.allocateMemory(20_000); }

  public static void main(String[] arguments) throws Exception {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    unsafe = (Unsafe) field.get(null);
    for (int i = 0; i < 500; i++) {
      keepBuffer();
      keepInflater();
      keepUnaligned();
      loseBlock();
    }
    Thread busy = new Thread(() -> {
      for (int i = 0; ; i++) kept.set(0, new long[i % 1000]);
    });
    busy.setDaemon(true);
    busy.start();
    System.out.println("ready");
    System.in.read();
  }
}
