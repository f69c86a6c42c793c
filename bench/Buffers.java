import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import sun.misc.Unsafe;

/** Does little but allocate native memory: "inflaters" or "direct", KEPT, FREED_FOR_EACH. */
public final class Buffers {
  private static final List<Object> kept = new ArrayList<>();
  private static final byte[] output = new byte[8192];
  private static final byte[] zipped = zip(40_000);

  private static byte[] zip(int size) {
    byte[] bytes = new byte[size];
    for (int i = 0; i < size; i++) {
      bytes[i] = (byte) (i % 199);
    }
    Deflater deflater = new Deflater();
    deflater.setInput(bytes.clone());
    deflater.finish();
    int length = deflater.deflate(bytes);
    deflater.end();
    return Arrays.copyOf(bytes, length);
  }

  private static Inflater unzip() throws DataFormatException {
    Inflater inflater = new Inflater();
    inflater.setInput(zipped);
    while (!inflater.finished()) {
      inflater.inflate(output);
    }
    return inflater;
  }

  private static void keepDirectBuffers(int count, int scratchBlocks) throws Exception {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    Unsafe unsafe = (Unsafe) field.get(null);
    for (; count > 0; count--) {
      kept.add(ByteBuffer.allocateDirect(64 << 10));
      for (int i = 0; i < scratchBlocks; i++) {
        long scratch = unsafe.allocateMemory(64 << 10);
        unsafe.putLong(scratch, i);
        unsafe.freeMemory(scratch);
      }
    }
  }

  private static void keepInflaters(int count, int ended) throws DataFormatException {
    for (; count > 0; count--) {
      kept.add(unzip());
      for (int i = 0; i < ended; i++) {
        unzip().end();
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    int count = Integer.parseInt(arguments[1]);
    int freed = Integer.parseInt(arguments[2]);
    if (arguments[0].equals("direct")) {
      keepDirectBuffers(count, freed);
    } else {
      keepInflaters(count, freed);
    }
  }
}
