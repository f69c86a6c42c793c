import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Keeps Inflaters that it never ends, as fast as it can. */
public class Unclosed {
  static Inflater decode(byte[] packed) throws Exception {
    Inflater inflater = new Inflater();
    inflater.setInput(packed);
    // Stops short of the end, so that zlib fills its window.
    inflater.inflate(new byte[40000]);
    return inflater;
  }

  public static void main(String[] arguments) throws Exception {
    Deflater deflater = new Deflater();
    deflater.setInput(new byte[50000]);
    deflater.finish();
    byte[] packed = new byte[200];
    deflater.deflate(packed);
    List<Inflater> kept = new ArrayList<>();
    while (true) kept.add(decode(packed));
  }
}
