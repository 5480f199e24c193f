//! The JSON files of one trace's records and launches.

use super::{Record, Slot, Trace};
use crate::ReadError;
use crate::read::Result;
use crate::read::json::Reader;

const RECORD_COLUMNS: [&str; 6] = ["time", "value", "cu", "simd", "wave_id", "flags"];

impl Trace {
    /// Adds the records of a `shaderdata_*.json`; after an error, those before it.
    pub(super) fn read_records(&mut self, engine: u8, mut json: Reader<'_>) -> Result<()> {
        let (mut found, mut stated) = (None, None);
        json.object(|json, key| match key {
            "records" => {
                let found = found.insert(0);
                json.array(|json| {
                    let [time, word, cu, simd, wave, flags] = numbers(json)?;
                    let slot = slot(json, engine, [cu, simd, wave])?;
                    self.push(Record { time, word: word as u32, slot, flags: flags as u8 });
                    *found += 1;
                    Ok(())
                })
            }
            "records_count" => json.u64().map(|count| stated = Some(count)),
            "records_schema" => {
                let mut columns = Vec::new();
                json.array(|json| json.string().map(|name| columns.push(name)))?;
                if columns.iter().take(RECORD_COLUMNS.len()).eq(RECORD_COLUMNS) {
                    return Ok(());
                }
                let known = RECORD_COLUMNS.join(", ");
                Err(ReadError::Content(format!("its records do not start with {known}")))
            }
            _ => json.skip(),
        })?;
        json.finish()?;
        match (found, stated) {
            (None, None | Some(1..)) => Err(ReadError::Content("it has no `records`".to_owned())),
            (Some(found), Some(stated)) if found < stated => Err(ReadError::CutOff),
            _ => Ok(()),
        }
    }

    /// Adds the launches and kernel names of an `occupancy.json`.
    pub(super) fn read_occupancy(&mut self, mut json: Reader<'_>) -> Result<()> {
        json.object(|json, key| match (key, key.parse()) {
            _ if json.peek()? == b'n' => json.skip(),
            ("dispatches", _) => json.object(|json, id| {
                let id = id.parse().map_err(|_| json.expected("a dispatch's number as the key"))?;
                json.string().map(|kernel| self.name_kernel(id, kernel))
            }),
            (_, Ok(engine)) => json.array(|json| {
                let [time, cu, simd, wave, is_launch, dispatch] = numbers(json)?;
                match (slot(json, engine, [cu, simd, wave])?, is_launch) {
                    (slot, 0) => self.retire(slot, time),
                    (slot, _) => self.launch(slot, time, dispatch as u64),
                }
                Ok(())
            }),
            _ => json.skip(),
        })?;
        json.finish()
    }
}

/// The first six of an array of numbers, each as its 64 bits.
#[inline(always)]
fn numbers(json: &mut Reader<'_>) -> Result<[i64; 6]> {
    match json.unsigned_row::<6>()? {
        Some(row) => Ok(std::array::from_fn(|at| row[at] as i64)),
        None => any_numbers(json),
    }
}

fn any_numbers(json: &mut Reader<'_>) -> Result<[i64; 6]> {
    let mut row = [0; 6];
    let mut length = 0;
    json.array(|json| {
        let Some(cell) = row.get_mut(length) else { return json.skip() };
        let value = json.scalar()?;
        let number = value.u64().map(u64::cast_signed).or_else(|| match value.raw() {
            b"true" => Some(1),
            b"false" => Some(0),
            _ => value.i64(),
        });
        *cell = number.ok_or_else(|| json.expected("a whole number"))?;
        length += 1;
        Ok(())
    })?;
    if length == row.len() { Ok(row) } else { Err(json.expected("a row of six numbers")) }
}

#[inline(always)]
fn slot(json: &Reader<'_>, engine: u8, [cu, simd, wave]: [i64; 3]) -> Result<Slot> {
    match (cu.try_into(), simd.try_into(), wave.try_into()) {
        (Ok(cu), Ok(simd), Ok(wave)) => Ok(Slot { engine, cu, simd, wave }),
        _ => Err(json.expected("a compute unit, SIMD and slot from 0 to 255")),
    }
}

/// The files of records that a `filenames.json` lists, each with its shader engine.
pub(super) fn read_file_names(mut json: Reader<'_>) -> Result<Vec<(u8, String)>> {
    let mut files = Vec::new();
    json.object(|json, key| {
        if key != "shaderdata_filenames" || json.peek()? != b'{' {
            return json.skip();
        }
        json.object(|json, engine| {
            let engine = engine.parse().map_err(|_| json.expected("a shader engine as the key"))?;
            json.array(|json| {
                let name = cells(json)?.into_iter().next();
                files.push((engine, name.ok_or_else(|| json.expected("a file's name"))?));
                Ok(())
            })
        })
    })?;
    json.finish().map(|()| files)
}

/// An array of strings and numbers, as text.
pub(super) fn cells(json: &mut Reader<'_>) -> Result<Vec<String>> {
    let mut cells = Vec::new();
    json.array(|json| {
        let cell = json.scalar()?;
        let unquoted = || String::from_utf8_lossy(cell.raw()).replace("null", "").into();
        cells.push(cell.str().unwrap_or_else(unquoted).into_owned());
        Ok(())
    })?;
    Ok(cells)
}
