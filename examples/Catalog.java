import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * A product catalog that stores its pages compressed, and leaks native memory while its Java heap
 * stays small. A profile of malloc calls would blame preview. A profile of held memory does not.
 */
public final class Catalog {
  private static final int PAGE_BYTES = 40_000;
  private static final int REFRESHES = 3_000;
  private static final int PREVIEWS_PER_REFRESH = 10;

  private final byte[] storedPage = compress(new byte[PAGE_BYTES]);
  private final byte[] chunk = new byte[4096];
  private final List<Inflater> history = new ArrayList<>();

  /** The leak: the Inflater is kept for its byte counts, and nobody calls end(). */
  private void decode(byte[] page) throws DataFormatException {
    Inflater inflater = new Inflater();
    inflater.setInput(page);
    while (!inflater.finished()) {
      inflater.inflate(chunk);
    }
    history.add(inflater);
  }

  /** Allocates ten times as much as decode, and frees all of it. */
  private void preview(byte[] page) throws DataFormatException {
    Inflater inflater = new Inflater();
    try {
      inflater.setInput(page);
      inflater.inflate(chunk);
    } finally {
      inflater.end();
    }
  }

  private void refresh() throws DataFormatException {
    decode(storedPage);
    for (int i = 0; i < PREVIEWS_PER_REFRESH; i++) {
      preview(storedPage);
    }
  }

  private static byte[] compress(byte[] page) {
    Deflater deflater = new Deflater();
    try {
      deflater.setInput(page);
      deflater.finish();
      byte[] packed = new byte[page.length];
      return Arrays.copyOf(packed, deflater.deflate(packed));
    } finally {
      deflater.end();
    }
  }

  public static void main(String[] args)
      throws DataFormatException, InterruptedException, IOException {
    Catalog catalog = new Catalog();
    for (int i = 0; i < REFRESHES; i++) {
      catalog.refresh();
      Thread.sleep(1); // Requests come in over time: a leak is growth that goes on.
    }
    System.out.println("The catalog is up.");
    System.in.read();
    long decoded = catalog.history.stream().mapToLong(Inflater::getBytesWritten).sum();
    System.out.println("Decoded " + decoded + " bytes.");
  }
}
