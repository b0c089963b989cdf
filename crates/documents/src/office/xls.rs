//! Prepares an old workbook for the parser, which leaves out what is hidden and drops the style of raised text.

use std::io::{Cursor, Read, Seek, Write};

use super::raised::{END, LOWERED, RAISED};

const FONT: u16 = 0x31;
const CONTINUE: u16 = 0x3c;
const SHEET: u16 = 0x85;
const STRINGS: u16 = 0xfc;
const MAX_RECORD_BYTES: usize = 8224;
/// The type of a record, the byte of its body that has the flags, and those that hide it.
const HIDING: [(u16, usize, u8); 3] = [(SHEET, 4, 0x03), (0x208, 12, 0x20), (0x7d, 8, 0x01)];

type Record = (u16, Vec<u8>);

pub(super) fn prepare(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes.to_vec())).ok()?;
    let (mut stream, mut whole) = (file.open_stream("Workbook").ok()?, Vec::new());
    stream.read_to_end(&mut whole).ok()?;
    let (mut records, mut rest) = (Vec::<Record>::new(), whole.as_slice());
    while let Some((&[a, b, c, d], after)) = rest.split_first_chunk()
        && let Some((body, after)) = after.split_at_checked(u16::from_le_bytes([c, d]).into())
    {
        records.push((u16::from_le_bytes([a, b]), body.to_vec()));
        rest = after;
    }
    for (kind, body) in &mut records {
        if let Some((_, at, hidden)) = HIDING.iter().find(|(hiding, ..)| hiding == kind) {
            *body.get_mut(*at)? &= !hidden;
        }
    }
    mark_raised_text(&mut records);
    let record =
        |(kind, body): &Record| [&kind.to_le_bytes(), &(body.len() as u16).to_le_bytes(), &body[..]].concat();
    let whole: Vec<u8> = records.iter().flat_map(record).collect();
    stream.rewind().ok()?;
    stream
        .write_all(&whole)
        .and_then(|()| stream.set_len(whole.len() as u64))
        .and_then(|()| stream.flush())
        .ok()?;
    drop(stream);
    Some(file.into_inner().into_inner())
}

/// Writes the table of strings anew, with a mark wherever a string's font is raised or lowered.
fn mark_raised_text(records: &mut Vec<Record>) -> Option<()> {
    let mark = |(_, font): &Record| match font.get(8) {
        Some(1) => RAISED,
        Some(2) => LOWERED,
        _ => END,
    };
    let mut marks: Vec<char> = records.iter().filter(|(kind, _)| *kind == FONT).map(mark).collect();
    marks.iter().find(|mark| **mark != END)?;
    // No font has the number 4.
    marks.insert(marks.len().min(4), END);
    let start = records.iter().position(|(kind, _)| *kind == STRINGS)?;
    let end = start + 1 + records[start + 1..].iter().take_while(|(kind, _)| *kind == CONTINUE).count();
    let mut table = StringTable { rest: &[], records: &records[start..end] };
    let mut written: Vec<Record> = vec![(STRINGS, table.take(8)?)];
    while !(table.rest.is_empty() && table.records.is_empty()) {
        write_string(&mut written, &table.next_string(&marks)?)?;
    }
    let size = |records: &[Record]| records.iter().map(|(_, body)| 4 + body.len() as i32).sum::<i32>();
    let growth = size(&written) - size(&records[start..end]);
    records.splice(start..end, written);
    // Each sheet is found by its offset, and lies behind the strings.
    for offset in
        records.iter_mut().filter(|(kind, _)| *kind == SHEET).filter_map(|(_, body)| body.first_chunk_mut())
    {
        *offset = u32::from_le_bytes(*offset).wrapping_add_signed(growth).to_le_bytes();
    }
    Some(())
}

struct StringTable<'a> {
    rest: &'a [u8],
    records: &'a [Record],
}

impl StringTable<'_> {
    fn take(&mut self, count: usize) -> Option<Vec<u8>> {
        let next = |_| {
            while self.rest.is_empty() {
                self.rest = &self.records.split_off_first()?.1;
            }
            self.rest.split_off_first().copied()
        };
        (0..count).map(next).collect()
    }

    /// A little-endian number of this many bytes.
    fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.take(bytes)?.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    /// In UTF-16.
    fn next_string(&mut self, marks: &[char]) -> Option<Vec<u16>> {
        let (length, mut flags) = (self.number(2)?, self.number(1)?);
        let runs = self.number(if flags & 8 == 0 { 0 } else { 2 })?;
        let phonetic_bytes = self.number(if flags & 4 == 0 { 0 } else { 4 })?;
        let mut units = Vec::new();
        while units.len() < length {
            // Each further record says anew how wide the characters are.
            if self.rest.is_empty() {
                flags = self.number(1)?;
            }
            units.push(self.number(1 + (flags & 1))? as u16);
        }
        let (mut marked, mut done, mut current) = (Vec::new(), 0, END);
        for _ in 0..runs {
            let (at, mark) =
                (self.number(2)?.clamp(done, length), *marks.get(self.number(2)?).unwrap_or(&END));
            marked.extend(&units[std::mem::replace(&mut done, at)..at]);
            marked.extend((std::mem::replace(&mut current, mark) != mark).then_some(mark as u16));
        }
        self.take(phonetic_bytes)?;
        Some([&marked, &units[done..], &Vec::from_iter((current != END).then_some(END as u16))].concat())
    }
}

fn write_string(records: &mut Vec<Record>, units: &[u16]) -> Option<()> {
    const WIDE: u8 = 1;
    let [low, high] = u16::try_from(units.len()).ok()?.to_le_bytes();
    // A string's head and first character stay in one record.
    if records.last()?.1.len() + 5 > MAX_RECORD_BYTES {
        records.push((CONTINUE, vec![]));
    }
    records.last_mut()?.1.extend([low, high, WIDE]);
    for unit in units {
        if records.last()?.1.len() + 2 > MAX_RECORD_BYTES {
            records.push((CONTINUE, vec![WIDE]));
        }
        records.last_mut()?.1.extend(unit.to_le_bytes());
    }
    Some(())
}
