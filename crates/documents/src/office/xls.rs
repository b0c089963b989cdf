//! The parser leaves out hidden sheets, rows and columns, and with them all that a filter hides.

use std::io::{Cursor, Read, Seek, Write};

/// The type of a record, the byte of its body that has the flags, and those that hide it.
const HIDING: [(u16, usize, u8); 3] = [(0x85, 4, 0x03), (0x208, 12, 0x20), (0x7d, 8, 0x01)];

pub(super) fn unhide(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes.to_vec())).ok()?;
    let (mut stream, mut records) = (file.open_stream("Workbook").ok()?, Vec::new());
    stream.read_to_end(&mut records).ok()?;
    let mut rest = records.as_mut_slice();
    while let Some((&mut [a, b, c, d], after)) = rest.split_first_chunk_mut() {
        let Some((body, after)) = after.split_at_mut_checked(u16::from_le_bytes([c, d]).into()) else {
            break;
        };
        if let Some((_, at, hidden)) = HIDING.iter().find(|(kind, ..)| *kind == u16::from_le_bytes([a, b])) {
            *body.get_mut(*at)? &= !hidden;
        }
        rest = after;
    }
    stream.rewind().and_then(|()| stream.write_all(&records)).and_then(|()| stream.flush()).ok()?;
    drop(stream);
    Some(file.into_inner().into_inner())
}
