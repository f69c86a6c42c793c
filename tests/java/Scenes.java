import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;

/**
 * Ways for a JVM to run out of memory, and healthy ones that look alike. Arguments: a scene, and for
 * how many ticks of 10 ms it goes on.
 */
public class Scenes {
  static final List<Object> KEPT = new ArrayList<>();
  static final byte[][] RING = new byte[20][];

  static void serve(int tick) {
    for (int i = 0; i < 10; i++) RING[(10 * tick + i) % RING.length] = new byte[100_000];
  }

  static void remember() {
    KEPT.add(new byte[120_000]);
  }

  static void startWorker() throws Exception {
    Executors.newFixedThreadPool(1).submit(() -> {}).get();
  }

  static Object loadPlugin() throws Exception {
    return new Unloading.Loader().define(ClassChurn.generate("Plugin", 300));
  }

  static void openIndex() throws Exception {
    try (RandomAccessFile file = new RandomAccessFile("terms.index", "rw")) {
      file.setLength(1 << 20);
      KEPT.add(file.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, 1 << 20).load());
    }
  }

  static Object encode() {
    return ByteBuffer.allocateDirect(300_000);
  }

  /** With the flags that let it be inlined into itself, one compilation never ends. */
  static int branch(int depth, int seed) {
    if (depth <= 0) return seed;
    return branch(depth - 1, seed * 3) ^ branch(depth - 2, seed + 5) ^ branch(depth - 3, seed - 7);
  }

  static void step(String scene, int tick) throws Exception {
    switch (scene) {
      case "serving":
        serve(tick);
        break;
      case "filling":
        serve(tick);
        remember();
        remember();
        break;
      case "threads":
        startWorker();
        break;
      case "loaders":
        for (int i = 0; i < 3; i++) KEPT.add(loadPlugin());
        break;
      case "unloading":
        for (int i = 0; i < 3; i++) loadPlugin();
        if (tick % 50 == 0) System.gc();
        break;
      case "mapped":
        openIndex();
        break;
      case "dropped_buffers":
        encode();
        break;
      case "kept_buffers":
        KEPT.add(encode());
        if (tick % 100 == 0) System.gc();
        break;
      case "compiling":
        branch(12, tick);
        break;
      case "idle":
        break;
      default:
        throw new IllegalArgumentException(scene);
    }
  }

  /** What the JVM says of itself, after a collection. */
  static void tellCounters() {
    for (int i = 0; i < 2; i++) {
      long code = 0;
      for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
        if (pool.getName().startsWith("Code")) code += pool.getUsage().getUsed();
      }
      Support.truth("code_cache_used", code);
      Support.truth("classes", ManagementFactory.getClassLoadingMXBean().getLoadedClassCount());
      System.gc();
      Support.truth("heap_committed", Runtime.getRuntime().totalMemory());
      Support.truth("heap_used", Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
    }
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("counted")) {
      for (int i = 0; i < 300; i++) {
        remember();
        KEPT.add(loadPlugin());
        if (i % 3 == 0) KEPT.add(encode());
      }
      tellCounters();
    } else {
      long start = System.nanoTime();
      for (int tick = 0; tick < Integer.parseInt(arguments[1]); tick++) {
        step(arguments[0], tick);
        Thread.sleep(Math.max(10L * tick - (System.nanoTime() - start) / 1_000_000, 2));
      }
    }
    Support.ready();
    System.exit(0);
  }
}
