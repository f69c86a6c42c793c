import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Keeps 16 MiB of native memory at each line of input. */
public class Leaker {
  static final List<Object> kept = new ArrayList<>();

  static void keepBuffers() {
    for (int i = 0; i < 16; i++) kept.add(ByteBuffer.allocateDirect(1 << 20));
  }

  public static void main(String[] arguments) throws Exception {
    do {
      keepBuffers();
      System.out.println("ready");
    } while (System.in.read() >= 0);
  }
}
