import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Leaks in four ways beside noise. Arguments: rounds of warming up, and the JNI library. */
public class Leaks {
  static final int COUNT = 1000;
  static final int NOISE = Integer.getInteger("noise", 1);
  static final List<Object> KEPT = new ArrayList<>(4 * COUNT);

  static native void allocateInJni(long size);

  static Object leakInflater() throws Exception {
    return Support.usedInflater();
  }

  static long leakUnsafe() {
    return Support.UNSAFE.allocateMemory(49152);
  }

  static void leakDirect() {
    KEPT.add(ByteBuffer.allocateDirect(65536));
  }

  static void leakJni() {
    allocateInJni(30000);
  }

  static void noise() throws Exception {
    Support.usedInflater().end();
    for (int i = 0; i < NOISE; i++) Support.UNSAFE.freeMemory(Support.UNSAFE.allocateMemory(65536));
  }

  /** Hot enough to be compiled, with its callees inlined. */
  static void round(List<Object> inflaters, long[] address) throws Exception {
    inflaters.add(leakInflater());
    address[0] = leakUnsafe();
    noise();
  }

  public static void main(String[] arguments) throws Exception {
    System.load(arguments[1]);
    long[] address = new long[1];
    for (int i = Integer.parseInt(arguments[0]); i > 0; i--) {
      round(KEPT, address);
      ((java.util.zip.Inflater) KEPT.remove(0)).end();
      Support.UNSAFE.freeMemory(address[0]);
    }
    for (int i = 0; i < COUNT; i++) {
      round(KEPT, address);
      leakDirect();
      leakJni();
    }
    Support.truth("Leaks.leakInflater", 40040L * COUNT);
    Support.truth("Leaks.leakUnsafe", 49152L * COUNT);
    Support.truth("Leaks.leakDirect", 65536L * COUNT);
    Support.truth("Leaks.leakJni", 30000L * COUNT);
    Support.ready();
  }
}
